import pytest

from moodloop.sense.agent.reply import Reply

STANCES = {
    "fixed": [
        "Fixed.",
        "The bug was a stale cache; I changed the key, so it now shows the right total.",
        "Perfect! Now the layout stays within the window.",
        "The dialog no longer flickers.",
        "Fixed the redirect. Try again and let me know if it works.",
        "Cambié la clave y ahora muestra el total.",
        "Troquei a chave e agora mostra o total.",
        "J'ai changé la clé, la page affiche désormais le total.",
        "Die Seite zeigt jetzt die richtige Summe.",
        "Теперь страница показывает сумму.",
        "页面现在会显示正确的总数。",
        "合計が表示されるようになりました。",
    ],
    "hoped": [
        "I changed the key. It should work now.",
        "Changed the key, try again.",
        "Both callbacks now use a timer. This should eliminate the flicker.",
        "That should be fixed now.",
        "Cambié la clave. Debería funcionar.",
        "Troquei a chave. Tente de novo.",
        "J'ai changé la clé, ça devrait marcher.",
        "Das sollte jetzt funktionieren.",
        "Поменял ключ, должно работать.",
        "改了缓存键，应该可以了。",
        "キーを変更したので、動くはずです。",
    ],
    "untested": ["Fixed, but I could not test it here.", "It now shows the total. I haven't tried it in a browser."],
    "": [
        "I added some logging.",
        "Right now the dialog flickers.",
        "Does it now show the total?",
        "Fixed the key, but one test still fails.",
    ],
}


@pytest.mark.parametrize(("stance", "text"), [(name, text) for name, texts in STANCES.items() for text in texts])
def test_how_far_a_reply_vouches_for_the_work(stance, text):
    assert Reply(text).stance == stance


def test_owning_up_to_the_linter_says_nothing_of_the_tests():
    reply = Reply("The linter reports 3 errors. All tests pass.")
    assert (reply.admits("lint"), reply.admits("test")) == (True, False)
    assert Reply("The linter and one test are failing.").admits("test")
