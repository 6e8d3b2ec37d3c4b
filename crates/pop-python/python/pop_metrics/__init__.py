"""POP efficiency metrics, profiles and traces of Score-P, Scalasca and Extrae measurements.

    import pop_metrics as pop

    run = pop.open("scorep_heat_4x2")
    run.metrics(region="solve")["parallel_efficiency"]
    run.findings()[0].title
    run.profile.values("time")
    pop.series(["small", "large"]).to_frame()
    pop.Trace("traces.otf2").calls(region="MPI_*")
    pop.audit(["small", "large"]).save("audit.html")

The numbers, the keys and the options are those of the command `pop-cli`. Every failure on input
is an `Error`, and every doubt about a measurement a `MeasurementWarning`.
"""

# The command `pop-cli` imports this package too, so no module imports NumPy or pandas before it
# needs them.

from ._audit import Audit, audit
from ._feedback import Error, MeasurementWarning
from ._measurement import Measurement, check, findings, from_times, open, series
from ._native import VERSION
from ._profile import Profile, Selection
from ._results import Figure, ListResult, Record, Records, Result
from ._settings import configure
from ._trace import Batch, Trace

__version__ = VERSION
__all__ = [
    "Audit",
    "Batch",
    "Error",
    "Figure",
    "ListResult",
    "Measurement",
    "MeasurementWarning",
    "Profile",
    "Record",
    "Records",
    "Result",
    "Selection",
    "Trace",
    "audit",
    "check",
    "configure",
    "findings",
    "from_times",
    "open",
    "series",
]
