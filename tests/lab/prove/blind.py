"""A prover that the interpreter tells of no difference, so that only the proof can keep it from a mistake."""

from unittest import mock

from tosa_ext.lab.prove.replay import Replayer


def blinded():
    replay = Replayer.replay
    return mock.patch.object(
        Replayer, "replay", lambda *given, **more: replay(*given, **more)._replace(divergence=None)
    )
