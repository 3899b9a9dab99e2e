// Cutting long Markdown into sections that render alone, so that a piece added to its end renders only the last.

const SECTION_CHARS = 8000;

/** It cuts only before a line that follows a blank one, is not indented, and is outside any block of code. */
export function sectionsOf(markdown: string): string[] {
  const sections = [];
  let [section, fence, isAfterBlank] = ["", "", false];
  for (const line of markdown.split(/(?<=\n)/)) {
    if (section.length > SECTION_CHARS && isAfterBlank && !fence && !/^\s/.test(line)) {
      sections.push(section);
      section = "";
    }
    section += line;
    isAfterBlank = line.trim() === "";
    const [, marks = "", rest = ""] = /^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)/.exec(line) ?? [];
    if (!fence) fence = marks;
    else if (marks.startsWith(fence) && rest.trim() === "") fence = "";
  }
  return [...sections, section];
}
