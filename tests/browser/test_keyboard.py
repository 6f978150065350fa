MOST_STOPS = 120


def tab_to(tab, name):
    """Press Tab until the control with this name has the focus."""
    named = """name => {
        const focused = document.activeElement;
        return focused !== document.body
            && (focused.ariaLabel || focused.textContent).includes(name)
            && focused.matches("a, button, input");
    }"""
    for _ in range(MOST_STOPS):
        tab.page.keyboard.press("Tab")
        if tab.page.evaluate(named, name):
            return
    raise AssertionError(f"Tab never reaches {name!r}")


def press(tab, name, typed=""):
    tab_to(tab, name)
    tab.catch_up()  # the page has scrolled to it
    tab.page.keyboard.type(typed)
    tab.page.keyboard.press("Enter")
    tab.settle()


def test_from_a_front_to_options_needs_no_mouse(loans_study, tab):
    study = loans_study
    tab.open()
    press(tab, "Open an earlier study")
    press(tab, "Open")
    tab.see("Each point is a candidate")
    tab.settle()

    last = study.candidates.query("on_model_front").index[-1]
    press(tab, "Select one of them", f"candidate {last}")
    assert tab.selection["candidate"] == str(last)
    press(tab, "Why this candidate?", "By keyboard")
    press(tab, "Choose it and see test scores")
    tab.see("Looks at the test rows")
    assert study.looks[["candidate", "reason"]].to_numpy().tolist() == [[last, "By keyboard"]]

    press(tab, "See a refused person's options")
    tab.see("Decision: bad")
    first = tab.page.url
    press(tab, "Next")
    tab.see("Download the letter")
    assert "person=" in first and tab.page.url != first
