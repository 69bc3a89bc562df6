"""The small faults that can be planted in a C file."""
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Each is a kind of fault, the code that it applies to, and what that becomes.
KINDS = [
    ("boundary", r" <= ", " < "),
    ("boundary", r" >= ", " > "),
    ("boundary", r" < ", " <= "),
    ("boundary", r" > ", " >= "),
    ("comparison", r" <=? ", " > "),
    ("comparison", r" >=? ", " < "),
    ("comparison", r" == ", " != "),
    ("comparison", r" != ", " == "),
    ("logic", r" && ", " || "),
    ("logic", r" \|\| ", " && "),
    ("logic", r"!(?=[\w(])", ""),
    ("logic", r"\btrue\b", "false"),
    ("logic", r"\bfalse\b", "true"),
    ("arithmetic", r" \+ ", " - "),
    ("arithmetic", r" - ", " + "),
    ("arithmetic", r" \+= ", " = "),
    ("arithmetic", r" \* ", " / "),
    ("arithmetic", r" / ", " * "),
    ("arithmetic", r"\bMIN\(", "MAX("),
    ("arithmetic", r"\bMAX\(", "MIN("),
    ("constant", r"(?<![\w.])([1-9]\d*)(?![\w.])", r"(2 * \1)"),
    ("condition", r"\bif \(", "if (0 && "),
    ("statement", r"^( +)(?!return|for|if|else|while|case)[a-z_]+(\(|[\w.>\[\]-]* [|&+-]?= ).*;$",
     r"\1;"),
]

# A leak shows only under a sanitizer, and an assertion only beside another fault.
LEFT_ALONE = re.compile(r"^\s*#|assert|free\b|_release\(|_destroy\(|_clear\(")
COMMENTS_AND_LITERALS = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])*\'', re.S)


@dataclass(frozen=True)
class Fault:
    kind: str
    path: Path
    line: int  # from 1
    before: str
    after: str

    def planted_in(self, text: str) -> str:
        lines = text.split("\n")
        lines[self.line - 1] = self.after
        return "\n".join(lines)

    def __str__(self) -> str:
        return (f"{self.path}:{self.line}: {self.kind}\n"
                f"    - {self.before.strip()}\n    + {self.after.strip()}")


def blank_out(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", "@", match.group())


def faults_in(path: Path, text: str) -> Iterator[Fault]:
    code = COMMENTS_AND_LITERALS.sub(blank_out, text)
    for number, (line, bare) in enumerate(zip(text.split("\n"), code.split("\n")), 1):
        if LEFT_ALONE.search(bare):
            continue
        for kind, pattern, replacement in KINDS:
            for match in re.finditer(pattern, bare):
                after = line[:match.start()] + match.expand(replacement) + line[match.end():]
                yield Fault(kind, path, number, line, after)
