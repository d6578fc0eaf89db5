"""The offline loop, evaluation, replay, sweeps and studies."""
