import threading

from playwright.sync_api import expect

from texture_app.errors import UserError


def test_a_job_survives_a_reload_and_can_be_cancelled(page, state):
    def endless(progress):
        while not threading.Event().wait(0.05):
            progress("Counting <b>hairs</b>", 0.5)

    job = state.jobs.start("count", "Counting", endless)
    page.reload()
    expect(page.locator(".job")).to_contain_text("Counting <b>hairs</b>")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".job")).to_have_count(0)
    assert job.status == "cancelled"


def test_a_failure_stays_until_it_is_dismissed(page, state):
    def failing(progress):
        raise UserError("The disk is full.")

    state.jobs.start("save", "Saving", failing)
    expect(page.get_by_text("The disk is full.")).to_be_visible()
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("The disk is full.")).to_have_count(0)
