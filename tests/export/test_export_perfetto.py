"""The Perfetto export, read with Perfetto's own schema."""

from collections import Counter, defaultdict
from types import SimpleNamespace

import pytest

schema = pytest.importorskip("perfetto.protos.perfetto.trace.perfetto_trace_pb2",
                             reason="scripts/setup test installs Perfetto's Python package")
Event = schema.TrackEvent


def read_export(clwhy, trace):
    """Checks what Perfetto needs of a trace, and gives its slices and counters."""
    clwhy("export", trace, "--perfetto", "run.pftrace")
    parsed = schema.Trace.FromString((clwhy.folder / "run.pftrace").read_bytes())
    size = parsed.ByteSize()
    parsed.DiscardUnknownFields()
    assert parsed.ByteSize() == size
    assert parsed.packet[0].sequence_flags == schema.TracePacket.SEQ_INCREMENTAL_STATE_CLEARED

    known, tracks, begun, latest = defaultdict(dict), {}, {}, Counter()
    slices, counters = [], defaultdict(list)
    for packet in parsed.packet:
        assert packet.trusted_packet_sequence_id == 1
        for table, entries in packet.interned_data.ListFields():
            known[table.name].update({entry.iid: entry for entry in entries})
        if packet.HasField("track_descriptor"):
            track = tracks[packet.track_descriptor.uuid] = packet.track_descriptor
            assert not track.parent_uuid or track.parent_uuid in tracks
        if not packet.HasField("track_event"):
            continue
        event = packet.track_event
        track = tracks[event.track_uuid]
        if event.type != Event.TYPE_INSTANT:
            assert packet.timestamp >= latest[track.uuid]
            latest[track.uuid] = packet.timestamp
        if event.type == Event.TYPE_COUNTER:
            assert track.HasField("counter")
            counters[track.name, track.uuid].append(event.counter_value)
        elif event.type == Event.TYPE_SLICE_END:
            ended = begun.pop(track.uuid)
            ended.duration = packet.timestamp - ended.begin
        else:
            slices.append(read_slice(packet, known, track))
            if event.type == Event.TYPE_SLICE_BEGIN:
                assert track.uuid not in begun
                begun[track.uuid] = slices[-1]
    assert not begun
    return slices, counters


def read_slice(packet, known, track):
    event = packet.track_event
    arguments = {
        known["debug_annotation_names"][a.name_iid].name:
        known["debug_annotation_string_values"][a.string_value_iid].str.decode()
        if a.string_value_iid else a.int_value for a in event.debug_annotations}
    return SimpleNamespace(
        name=known["event_names"][event.name_iid].name, begin=packet.timestamp, track=track,
        category=known["event_categories"][event.category_iids[0]].name, arguments=arguments,
        site=known["source_locations"].get(event.source_location_iid),
        sends=set(event.flow_ids), receives=set(event.terminating_flow_ids))


def totals(slices, category):
    sums = defaultdict(lambda: (0, 0))
    for each in slices:
        if each.category == category:
            sums[each.name] = sums[each.name][0] + 1, sums[each.name][1] + each.duration
    return dict(sums)


def test_counts_and_totals_equal_the_reports(clwhy, any_trace):
    report = clwhy.report(any_trace)
    slices, _ = read_export(clwhy, any_trace)
    assert totals(slices, "call") == {
        name: (row["count"], row["total_ns"]) for name, row in report["calls"].items()}
    assert totals(slices, "kernel") == {
        k["name"]: (k["timed_launches"], k["device_ns"]["total"])
        for k in report["kernels"] if k["timed_launches"]}
    assert [each.name for each in slices if each.category == "finding"] == [
        finding["rule"] for finding in report["findings"]]
    assert sum(total for _, total in totals(slices, "critical_path").values()) == (
        report["accounting"]["wall_ns"])
    assert sorted(flow for each in slices for flow in each.sends) == sorted(
        flow for each in slices for flow in each.receives)


def test_flows_stages_and_counters(clwhy, stall):
    slices, counters = read_export(clwhy, stall)
    kernels = {each.name: each for each in slices if each.category == "kernel"}
    [enqueue] = [each for each in slices if each.sends & kernels["blur"].receives]
    assert (enqueue.name, enqueue.begin, enqueue.duration) == (
        "clEnqueueNDRangeKernel", 110_000_000, 49_000_000)
    assert (enqueue.site.file_name, enqueue.site.line_number) == ("app.cpp", 88)
    assert enqueue.track.thread.pid == 4711 and enqueue.arguments["kernel"] == "blur"
    assert kernels["blur"].sends & kernels["sum"].receives
    assert not kernels["prepare"].sends
    assert totals(slices, "submitted")["sum (submitted)"][1] == (
        kernels["sum"].arguments["submit_to_start_ns"])
    values = {name: steps for (name, _), steps in counters.items()}
    assert values["Device memory"] == [4096, 4096 + (1 << 20), 4096]
    assert values["Queue depth"] == [1, 0]
    assert values["Queue depth (estimated)"] == [1, 2, 1, 0, 1, 0]
