from moodloop.propose.model_pass.run import rate_rows

__all__ = ["rate_rows"]
