"""Events, calls and messages, against `pop-cli dump` and against each other."""

import gzip

import numpy as np
import pandas as pd
import pop_metrics as pop
import pytest
from support import CASES, CORPUS, PARAVER, TRACE, cli_json, needs_corpus

BOTH = pytest.mark.parametrize("path", [TRACE, PARAVER])


def joined(batches):
    batches = list(batches)
    return {name: np.concatenate([it[name] for it in batches]) for name in batches[0]}


def assert_has_each_record(path):
    def in_order(rows):
        return sorted(rows, key=str)

    printed = cli_json("dump", path, "--events")
    frame = pop.Trace(path).to_frame()
    regions = (
        frame["region"].astype(object).where(frame["kind"].isin(["Enter", "Leave"]))
    )
    ours = zip(
        frame["time"], frame["kind"], regions.fillna(""), frame["tag"].fillna(-1)
    )
    theirs = (
        (
            it["time"],
            it["event"],
            it["fields"].get("region", ""),
            it["fields"].get("msg_tag", it["fields"].get("tag", -1)),
        )
        for it in printed
    )
    assert in_order((int(t), k, r, int(tag)) for t, k, r, tag in ours) == in_order(
        theirs
    )
    assert sorted(frame["seconds"]) == sorted(it["seconds"] for it in printed)


def test_an_otf2_trace_has_a_row_for_each_record():
    assert_has_each_record(TRACE)
    assert_has_each_record(CASES / "metric-modes")
    assert_has_each_record(CASES / "wait-in-fence")


@BOTH
def test_batches_of_any_size_hold_the_same(path):
    trace = pop.Trace(path)
    (whole,) = trace.events()
    small = list(trace.events(batch_size=97))
    assert {len(it["time"]) for it in small[:-1]} == {97}
    np.testing.assert_equal(joined(small), dict(whole))
    assert list(small[-1].regions) == list(whole.regions)
    for location in trace.locations:
        own = whole["location"] == location.location
        assert (np.diff(whole["seconds"][own]) >= 0).all()
        assert set(whole["rank"][own]) == {location.rank}
        assert set(whole["thread"][own]) == {location.thread}


@BOTH
def test_a_window_and_ranks_choose_rows(path):
    trace = pop.Trace(path)
    whole = trace.to_frame()
    own = whole[whole["rank"] == 1]
    start, end = own["seconds"].quantile([0.3, 0.6], interpolation="lower")
    expected = own[(start <= own["seconds"]) & (own["seconds"] < end)]
    part = trace.to_frame(window=(start, end), ranks=1)
    assert len(part) > 10 and part.to_dict("list") == expected.to_dict("list")
    assert list(trace.events(window=(1e6, None))) == []
    assert list(trace.to_frame(window=(1e6, None))) == list(whole)
    for read in (trace.events, trace.calls, trace.messages):
        with pytest.raises(pop.Error, match="there is no rank 9"):
            read(ranks=9)


def test_counters_are_columns_on_request():
    path = CASES / "counter-sets-change/run.prv"
    lines = [
        line.split(":") for line in path.read_text().splitlines() if line[0] == "2"
    ]
    pairs = [pair for line in lines for pair in zip(line[6::2], line[7::2])]
    expected = sum(int(value) for of_type, value in pairs if of_type == "42000050")
    frame = pop.Trace(path).to_frame(counters=True)
    assert frame["PAPI_TOT_INS"].sum() == expected > 0
    assert set(frame["kind"][frame["PAPI_TOT_INS"].notna()]) == {"Metric"}
    assert "PAPI_TOT_INS" not in pop.Trace(path).to_frame()


@BOTH
def test_calls_add_up_to_the_profile(path):
    calls, profile = pop.Trace(path).calls(), pop.open(path).profile
    excess = -profile.values("time")
    np.add.at(excess, (calls["cnode"], calls["location"]), calls["exclusive"])
    # The profile counts a parallel region from its fork to its join, also on the workers.
    is_master = [it.thread == 0 for it in profile.locations]
    for row, it in enumerate(profile.callpaths):
        if it.role == "parallel":
            excess[it.parent] += excess[row] * is_master
            excess[row] = 0
    np.testing.assert_allclose(excess, 0, atol=1e-12)
    np.testing.assert_allclose(
        calls["duration"], calls["end"] - calls["start"], atol=1e-12
    )
    names = [profile.callpaths[cnode].callpath for cnode in calls["cnode"]]
    assert list(calls["callpath"]) == names
    assert calls.set_index(["location", "start"]).index.is_monotonic_increasing


def test_calls_lie_between_their_enter_and_leave():
    trace = pop.Trace(TRACE)
    events = trace.to_frame(ranks=2)
    events = events[events["region"] == "MPI_Allreduce"]
    calls = trace.calls(region="MPI_Allreduce", ranks=2)
    assert len(calls) > 5 and calls["complete"].all()
    assert list(calls[["start", "end"]].to_numpy().flat) == list(events["seconds"])

    middle = (calls["start"][3] + calls["end"][3]) / 2
    cut = trace.calls(region="MPI_Allreduce", ranks=2, window=(middle, None))
    assert list(cut["complete"]) == [False] + [True] * (len(calls) - 4)
    assert cut["start"][0] == pytest.approx(middle)


def test_a_region_has_the_calls_inside_it():
    trace = pop.Trace(TRACE)
    every, inside = trace.calls(), trace.calls(region="solve", exclude="relax")
    paths = every["callpath"].astype(str)
    expected = every[paths.str.contains("/solve") & ~paths.str.contains("/relax")]
    assert len(inside) > 100 and inside.to_dict("list") == expected.to_dict("list")
    with pytest.raises(pop.Error, match="nearest names"):
        trace.calls(region="solv")


def assert_messages_join_the_events(path):
    trace = pop.Trace(path)
    events, messages = trace.to_frame(), trace.messages()
    for kinds, columns in [
        (["MpiSend", "MpiIsend"], ["sent", "sender", "receiver"]),
        (["MpiRecv", "MpiIrecv"], ["received", "receiver", "sender"]),
    ]:
        ends = events[events["kind"].isin(kinds)][
            ["seconds", "rank", "peer", "tag", "bytes"]
        ]
        paired = messages[[*columns, "tag", "bytes"]]
        assert len(ends) > 0
        assert sorted(ends.to_numpy(float).tolist()) == sorted(
            paired.to_numpy().tolist()
        )


@pytest.mark.parametrize("path", [TRACE, CASES / "extrae-polling/poll.prv"])
def test_messages_join_the_events(path):
    assert_messages_join_the_events(path)


def test_messages_in_a_window_do_not_take_its_edges_for_times():
    trace = pop.Trace(TRACE)
    every = trace.messages()
    longest = every.loc[every["duration"].idxmax()]
    middle = longest["sent"] + longest["duration"] / 2
    later = trace.messages(window=(middle, None))
    expected = every[every["received"] > middle]
    assert sorted(later["received"]) == sorted(expected["received"])
    assert later["duration"].isna().sum() == (expected["sent"] < middle).sum() > 0
    own = trace.messages(ranks=0)
    assert len(own) == ((every["sender"] == 0) | (every["receiver"] == 0)).sum()


@needs_corpus
def test_real_traces():
    assert_has_each_record(CORPUS / "measured/windows-io-4/run")
    assert_has_each_record(CORPUS / "measured/eztrace-4/run")
    # Its sub-communicators list the ranks in reverse.
    assert_messages_join_the_events(CORPUS / "measured/mixed-6x1/run")

    path = CORPUS / "public/epoch-mpi/epoch_2proc.prv.gz"
    with gzip.open(path, "rt") as lines:
        sizes = [int(line.split(":")[13]) for line in lines if line.startswith("3:")]
    sent = 0
    for batch in pop.Trace(path).events(batch_size=10_000):
        is_send = np.isin(batch.kinds[batch["kind"]], ["MpiSend", "MpiIsend"])
        sent += batch["bytes"][is_send].sum()
    assert sent == sum(sizes) > 0


@needs_corpus
def test_counters_of_calls_and_events():
    path = CORPUS / "measured/counters-in-trace-2x2/run/traces.otf2"
    trace, profile = pop.Trace(path), pop.open(path).profile
    calls = trace.calls(region="MPI_Allreduce")
    counted = profile.select(region="MPI_Allreduce").values("PAPI_TOT_CYC")
    assert calls["PAPI_TOT_CYC"].sum() == counted.sum() > 0
    readings = pd.concat(it.to_frame() for it in trace.events(counters=True, ranks=0))
    first = readings[readings["location"] == 0]["PAPI_TOT_CYC"].dropna()
    printed = cli_json("dump", path, "--events")
    values = [
        it["fields"]["values"]
        for it in printed
        if it["event"] == "Metric" and it["location"] == 0
    ]
    assert list(first) in [list(column) for column in zip(*values)]
