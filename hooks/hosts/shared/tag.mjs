// Keeps the mood tag off the screen, and out of what a script is given.

// A whole tag at the end of a line, or as much of one as has been streamed so far.
const TAG = /[ \t]?<mood>\s*(\{[^<>]*)<\/mood>[ \t]*$/gm;
const LAST_TAG = /<mood>\s*\{[^<>]*<\/mood>\s*$/;
const UNFINISHED_TAG = /<(?:m(?:o(?:o(?:d(?:>[^<>]*(?:<[/mod]*)?)?)?)?)?)?$/;

export function hideTag(markdown, { messageType, isStreaming }) {
  if (messageType !== "assistant") return markdown;
  const shown = markdown.replace(TAG, "");
  return isStreaming ? shown.replace(UNFINISHED_TAG, "") : shown;
}

/** Older versions of Pi show what they store, and the reading needs the tag. Markdown hides its other spelling. */
export function respellTag(text) {
  return text.replace(TAG, (_, values) => `\n\n[mood]: # (${values.replace(/\s+/g, " ")})`);
}

export function removeTag(text) {
  return LAST_TAG.test(text) ? text.replace(LAST_TAG, "").trimEnd() : text;
}
