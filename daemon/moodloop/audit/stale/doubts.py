"""The words around a name which show that it need not be there. A NUL stands for each name in the sentence."""

import re

_MAKING = (
    r"creat\w+|add(?:s|ing)?|writ(?:e|es|ing|ten)|generat\w+|produc(?:e|es)|outputs?|emits?|sav\w+|stor(?:e|es|ed)|put"
    r"|place[sd]?|cop(?:y|ies|ied)|mov(?:e|es|ed)|renam\w+|delet\w+|remov\w+|drop\w*|dump\w*|export(?:s|ed)|scaffold\w*"
    r"|make|makes|go(?:es)? (?:in|into|to|under)|record|log (?:\w+ ){0,2}(?:to|in)|keep|maintain|ignor\w+|exclud\w+"
    r"|builds? (?:in)?to|compil\w+ (?:in)?to|download\w*|install(?:s|ed)|split|extract\w*|belongs?|lands?|track"
    r"|introduc\w+|start|append|needs?|ends? up"
)
_EXAMPLE = r"e\.g|eg|examples?|such as|like|for instance|say|named|called|naming|format:|patterns?:|prefix\w*|suffix\w*"
_GONE = (
    r"former\w*|previous\w*|used to|was|were|no longer|any ?more|replac\w+|supersed\w+|planned|future|todo|will|would"
)
_NEGATION = r"never|not|no|nor|\w+n't|avoid|instead of|rather than|without|forbidden|banned|stop|skip|rid of|bad|wrong"
BEFORE = re.compile(
    rf"\b(?:{_MAKING}|{_EXAMPLE}|{_GONE})(?!\w)|\b(?:an?|new|own|any|old|over) $|\b(?:each|every) |→|->", re.I
)
POINTER = re.compile(
    r"(?<!not )(?<!n't )(?<!never )\b(?:see|refer to|(?:documented|described|defined) in"
    r"|(?<=, )(?:read|follow|edit|update)) $",
    re.I,
)
# There is no end of ways to say where notes and results are to go, so a document or a folder needs one of these.
TAKEN_FOR_THERE = re.compile(
    r"(?:^|[:|(–—-]|\0(?:,|,? and|,? or)|\b(?:see|read|follow|consult|refer to|check|use|run|edit|modify|touch|change"
    r"|(?:is|are|lives?|look|\w+ed|found|kept) (?:in|at|under|by)|is|per|from|with|via)(?: the)?)[ *]*$"
    r"|\b(?:see|read|follow|consult|use) (?:[\w-]+ ){1,4}(?:in|at) $",
    re.I,
)
BEFORE_LINK = re.compile(rf"\b(?:{_EXAMPLE}|create)\b", re.I)
BEFORE_TASK = re.compile(rf"\b(?:{_EXAMPLE}|{_GONE})(?!\w)|\b(?:an?|new|own|old|add|create|define|remove) $", re.I)
DENIED = re.compile(rf"\b(?:{_NEGATION})\b(?! (?:\w+ly )?(?:edit|modify|touch|change|forget|skip)\b)|[❌✗🚫]", re.I)
AFTER = re.compile(
    r"\b(?:(?:auto-?)?generated|created|written|built|produced|(?:git-?)?ignored|removed|deleted|renamed|moved|gone"
    r"|replaced|retired|untracked|planned|todo|tbd|no longer|not yet|create (?:it|one)|exists?|missing|not committed"
    r"|dropped|deprecated|obsolete|no such|fails)\b"
    r"|^\W*(?:is|are|does|do|must|should)(?: not|n't| never)|^ ?(?:→|->|becomes|maps to|for \0)",
    re.I,
)
UNSURE = re.compile(
    r"\b(?:optional\w*|(?:if|when|where) (?:\w+ ){0,2}(?:present|available|any|needed|there|exists?)"
    r"|(?:if|unless) \0"
    r"|branch(?:es)?|upstream|sibling|at runtime|symlink\w*|(?:sub)?modules? \0"
    r"|whichever|once \w+ (?:is|are)|if (?:the|this|a) (?:project|package)|(?:is|are) (?:defined|set up)(?! in)"
    r"|separate|beside|next to|"
    r"alongside|co-?locat\w+|barrel|container|bucket|s3|endpoint \0|(?:one|single) (?:file|test)"
    r"|(?!(?:this|the|our|per|git) )(?<!\S)\S+ repo(?:s|sitory|sitories)?\b(?![ -](?:root|wide|layout|structure|map))"
    r"|(?:user's|users'|their|target|generated|consumer|downstream|other|another|new) (?:project|app|workspace)s?)",
    re.I,
)
UNSURE_HEADING = re.compile(
    r"\b(?:examples?|naming|outputs?|generated|artifacts|runtime|planned|future|roadmap|todo|proposed|removed|deleted"
    r"|history|changelog|branch\w*|upstream|(?:related|other|external) (?:repo|project)\w*|to create|templates?)\b",
    re.I,
)
UNSURE_BLOCK = re.compile(
    r"\b(?:cd [~/.$<]|clone|create|init|ssh|bad|wrong|never|not|don't|avoid|example)|[❌✗🚫]", re.I
)
ELSEWHERE = re.compile(
    r"(?<![\w.])(?:~|\.\.|\$\{?\w+\}?|/(?:home|Users|etc|opt|var|usr|srv))/|github\.com/|node_modules"
)
