"""The runner table: one module per family of languages."""

from moodloop_hook.checks.runners import c, dotnet, go, javascript, jvm, others, php, python, ruby, rust

FAMILIES = {
    "python": python.RUNNERS,
    "javascript": javascript.RUNNERS,
    "go": go.RUNNERS,
    "rust": rust.RUNNERS,
    "jvm": jvm.RUNNERS,
    "dotnet": dotnet.RUNNERS,
    "ruby": ruby.RUNNERS,
    "php": php.RUNNERS,
    "c": c.RUNNERS,
    "others": others.RUNNERS,
}
