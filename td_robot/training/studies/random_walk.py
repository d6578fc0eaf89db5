"""Sutton and Barto's figure 12.6: TD(λ) on the 19-state walk is best between its extremes."""

from __future__ import annotations

from td_robot.training.studies.results import Panel, Study, over_seeds
from td_robot.training.studies.walks import ALPHAS, ERROR_LABEL, errors_by_alpha, seeded_walks

LAMBDAS = (0.0, 0.4, 0.8, 0.9, 0.95, 1.0)


def run(seeds: int) -> Study:
    walks = seeded_walks(seeds)
    errors = {lambda_: errors_by_alpha(walks, lambda_, "accumulating") for lambda_ in LAMBDAS}
    at_best = {k: table[:, table.mean(axis=0).argmin()] for k, table in errors.items()}
    best = min(at_best, key=lambda lambda_: at_best[lambda_].mean())
    findings = {
        "best_lambda": best,
        "best_error": float(at_best[best].mean()),
        "td0_error": float(at_best[0.0].mean()),
        "td1_error": float(at_best[1.0].mean()),
    }
    by_alpha = [over_seeds(f"λ = {k:g}", ALPHAS, table) for k, table in errors.items()]
    by_lambda = over_seeds("best α", LAMBDAS, list(zip(*at_best.values(), strict=True)))
    conclusion = (
        "λ = {best_lambda:g} is best, with an error of {best_error:.3f}. "
        "TD(0) reaches {td0_error:.3f}, and TD(1) {td1_error:.3f}."
    )
    panels = [
        Panel("TD(λ) with accumulating traces", "step size α", ERROR_LABEL, by_alpha, (0.1, 0.3)),
        Panel("Each λ at its best α", "λ", ERROR_LABEL, [by_lambda], (0.1, 0.3)),
    ]
    return Study(conclusion.format(**findings), findings, panels)
