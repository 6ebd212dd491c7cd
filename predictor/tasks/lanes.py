"""The training queue's jobs run in processes that end when nothing more waits, and so give their memory back.

Training runs have a lane of their own, so that imports never wait behind one. A process claims its jobs like any
worker, so if it dies, their leases run out.
"""

from diabetesapp import launcher
from predictor.models import Comparison, Import, Status, TrainingRun, Upload
from predictor.models.trained_models import WorkerJob

LANES: dict[str, tuple[type[WorkerJob], ...]] = {"files": (Import, Upload, Comparison), "runs": (TrainingRun,)}


def clear(lane: str) -> None:
    """After a process that failed it returns, so that one which cannot start is not started over and over."""
    while any(kind._default_manager.filter(status=Status.QUEUED).exists() for kind in LANES[lane]):
        process = launcher.start_worker("--lane", lane)
        process.wait()
        process.communicate()  # closes its standard input, which until now would have stopped it
        if process.returncode:
            return
