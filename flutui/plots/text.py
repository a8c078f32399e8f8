from core.export.courses import estimated_rows, season_marks  # noqa: F401
