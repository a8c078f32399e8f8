"""How each job's files begin, to know them in a folder that has no record of who wrote them."""

import gzip
import re
from contextlib import suppress
from pathlib import Path

_HEAD_BYTES = 2**22
_DATED = rb"(date|week_ending|month_ending),.*\n\d{4}-\d\d-\d\d"
_STARTS = {
    "run": (
        rb"date,truth,estimate,lower,upper,correlation_only,naive,seasonal[,\n]",
        rb"season,n,r,mae,mape,mse,rmse,coverage,wis[,\n]",
        rb"baseline,r,mae,mape,rmse,p,t_test_p,this run[,\n]",
        rb"query,score,z,on_topic,r,weight[,\n]",
        rb"season,query,weight(,percent)?\n",
        rb"date,query,value,limited_to[,\n]",
        rb"<!doctype html>\n(?s:.*)<dt>flutui</dt>",
    ),
    "nowcast": (
        rb"date,truth,estimate,lower,upper,change,intensity,spiking_query[,\n]",
        rb"date,query,contribution,percent\n",
        rb"part,adds\n",
        rb"peak_date_lower,peak_date,peak_date_upper,peak_size_lower,",
        rb"reference_date,target,horizon,target_end_date,location,output_type,output_type_id,value",
        rb"(?s:.*)\n(<footer>)?Bulletin made by flutui ",
    ),
    "sweep": (rb"[\w,]*,candidates,selected,(r_train,|overlap,)?r,mae,mape,rmse\n",),
    "compare": (
        rb"(season,)?model,n,r,mae,mape,rmse,peak_height,peak_timing",
        rb"date,truth,(elastic-net|paper-elastic-net|lasso|ridge|ols|keywords|gft|gp|gp-clusters"
        rb"|gp-ngrams|naive|ar|argo|fusion)[,\n]",
    ),
    "impact": (
        rb"delta,delta_lower,delta_upper,",
        rb"control,weight,r\n",
        rb"date,observed,projected,phase\n",
    ),
    # Estimates are written with more digits than anyone types.
    "regions": (rb"trained on,", _DATED + rb"[-\d.,e\n]*\.\d{12}"),
    # Shares of posts, from 0 to 1.
    "count": (_DATED + rb"(,[^\d,][^,]*)?(,(0\.\d+|1\.0|\d(\.\d+)?e-\d+))+\n",),
    "vectors export": (rb"(?s:PK.{28})format\.npy",),
}


def written_by(job: str, path: Path) -> bool:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with suppress(OSError, EOFError), opener(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
        return any(re.match(start, head) for start in _STARTS.get(job, ()))
    return False
