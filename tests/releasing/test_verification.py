from fluinad_monitor.releasing.verification import _with_same_cut


def test_one_loop_that_is_cut_off_in_two_places_is_the_same_translation():
    assert _with_same_cut("a " * 30, "a " * 20, "b c d") == "a " * 20


def test_a_sound_translation_that_loses_its_end_is_another():
    assert _with_same_cut("b c d e", "b c", "b c d e") == "b c d e"
