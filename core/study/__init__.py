"""Every setting of a run, its file, its edits and its drafts."""
