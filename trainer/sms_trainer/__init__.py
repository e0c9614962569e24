"""Fits and measures models for the filter. `train` is the library; `sms-trainer` is the program."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sms_trainer.fitting import train

__all__ = ["train"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `--help` does not wait for Numba.
    if name == "train":
        from sms_trainer.fitting import train

        return train
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
