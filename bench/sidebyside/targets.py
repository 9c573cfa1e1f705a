"""The kinds of target that a case can set."""

from collections.abc import Sequence

from .case import Contender, Target, Timing, Timings, Verdict

MIB = 2**20


def show_seconds(seconds: float) -> str:
    if seconds < 0.1:
        return f"{seconds * 1000:.1f} ms"
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.1f} s"


def show_goal(times: float, name: str) -> str:
    if times == 1:
        return f"as fast as {name}"
    return f"{times:g}× {name}" if times > 1 else f"{times:.0%} of the rate of {name}"


def compare(ours: Timing, theirs: Timing, label: str, times: float) -> Verdict:
    ratio = theirs.seconds / ours.seconds
    bound = "over " if theirs.stopped else ""
    met = None if theirs.stopped and ratio < times else ratio >= times
    return Verdict(f"{bound}{ratio:.2f}× ({label}: {bound}{show_seconds(theirs.seconds)})", met, ratio, label)


def beats(times: float, baseline: Contender) -> Target:
    """Against a tool that only moves bytes. It counts even though it breaks records or repeats headers."""

    def judge(ours: Timing, timings: Timings) -> Verdict:
        theirs = timings[baseline.label]
        if theirs.failure:
            return Verdict(f"{baseline.label} failed")
        return compare(ours, theirs, baseline.label, times)

    return Target(show_goal(times, baseline.label), judge, [baseline])


def beats_fastest(times: float, peers: Sequence[Contender]) -> Target:
    """Against the fastest of the peers that did not fail or give a wrong answer."""

    def judge(ours: Timing, timings: Timings) -> Verdict:
        labels = [peer.label for peer in peers if timings[peer.label].is_right or timings[peer.label].stopped]
        if not labels:
            return Verdict("no peer gave the right answer")
        fastest = min(labels, key=lambda label: timings[label].seconds)
        return compare(ours, timings[fastest], fastest, times)

    names = ", ".join(peer.label for peer in peers)
    return Target(show_goal(times, names if len(peers) == 1 else f"the fastest of {names}"), judge, peers)


def memory_at_most(limit_mib: int) -> Target:
    return Target(
        f"{limit_mib} MiB of memory",
        lambda ours, _: Verdict(f"{ours.peak_bytes / MIB:.1f} MiB", ours.peak_bytes <= limit_mib * MIB),
    )
