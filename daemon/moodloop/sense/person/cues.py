from moodloop.sense.person import classes


def says(section: str, name: str, words: str) -> bool:
    return classes.says(name, words)
