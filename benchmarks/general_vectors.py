"""Write what ships for the default model: the general words' vectors, and its compiled layer.

Usage: python -m benchmarks.general_vectors
"""

import numpy as np

from core.embeddings.hub import hub_model
from core.embeddings.model import GENERAL_VECTORS, SHIPPED_LAYER, Bert, Encoder
from core.embeddings.model_files import SAFETENSORS
from core.embeddings.settings import DEFAULT_EMBEDDINGS
from core.embeddings.tokens import word_list
from core.support.progress import SILENT

if __name__ == "__main__":
    files = hub_model(DEFAULT_EMBEDDINGS, SILENT)
    vectors = Encoder(files).encode(word_list("general_words.txt"), SILENT)
    np.savez(GENERAL_VECTORS, revision=files.revision, vectors=vectors.astype(np.float16))
    SHIPPED_LAYER.write_bytes(Bert(files.tokenizer.with_name(SAFETENSORS), files.config).compiled)
