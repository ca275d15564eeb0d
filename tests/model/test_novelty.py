import torch

from texture_app.encoding.arrays import seeded
from texture_app.encoding.kernel_ridge import KernelRidge, one_hot
from texture_app.model.novelty import RIDGE, fit_novelty_rule

CLASSES, SIZE, EACH = 8, 1500, 3


def windows(specimens, seed, first=0, altered=False):
    noise, groups = seeded(seed), torch.arange(specimens).repeat_interleave(EACH)
    labels = groups % CLASSES
    x = 0.25 * torch.randn(2 * CLASSES, SIZE, generator=seeded(99))[first + labels]
    x += 0.2 * torch.randn(specimens, SIZE, generator=noise)[groups]
    x += torch.randn(len(x), SIZE, generator=noise) * (1.1 if altered else 1)
    return (x + 0.4 * altered) / SIZE**0.5, labels, groups


def fitted_rule(x, labels, groups, kinds):
    fitted = KernelRidge(x @ x.T, one_hot(labels), RIDGE)
    rule = fit_novelty_rule(fitted, groups, kinds)
    return rule, lambda new: rule.novelty(fitted, new @ x.T, new.square().sum(1))


def refused(novelty):
    return float((novelty > 0).float().mean())


def test_images_and_specimens_each_have_a_limit_that_refuses_a_twentieth():
    x, labels, groups = windows(200, 0)
    rule, judge = fitted_rule(x, labels, groups, torch.zeros_like(labels))
    known, strangers = judge(windows(600, 1)[0])[0], judge(windows(200, 2, CLASSES)[0])[0]

    def jointly(novelty, margin=rule.margin):
        return novelty.view(-1, EACH).mean(1) + margin * (1 - 1 / EACH)

    assert 0.025 < refused(known) < 0.08
    assert refused(jointly(known, 0)) < 0.015 < refused(jointly(known)) < 0.09
    assert refused(jointly(strangers)) >= refused(strangers) > 0.5


def test_an_image_like_a_kind_of_copy_is_allowed_more_and_others_are_not():
    both = zip(windows(120, 0), windows(32, 3, altered=True), strict=True)
    x, labels, groups = map(torch.cat, both)
    _, judge = fitted_rule(x, labels, groups, (torch.arange(len(x)) >= 120 * EACH).long())
    novelty, allowance = judge(windows(200, 1, altered=True)[0])
    assert refused(novelty) < refused(novelty + allowance) / 2
    assert judge(windows(200, 2)[0])[1].mean() < allowance.mean() / 5
