"""Seeded mutants of stored traces go through all that reads a trace. scripts/fuzz goes further."""

from support.harness import FIXTURES, check_program

# Recordings of the examples, and each input that the fuzzer once crashed with.
TRACES = sorted((FIXTURES / "fuzz").glob("*.clwhy"))


def test_no_mutant_crashes_or_breaks_a_promise(clwhy):
    done = clwhy.bare(check_program("mutate-traces"), 1500, *TRACES)
    assert (done.returncode, done.stdout) == (0, "1500 mutants\n"), \
        f"{clwhy.folder}/mutant.clwhy: {done.stderr}"
