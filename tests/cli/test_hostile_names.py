import re

from simulated import write_job
from support import HALO, HALO_FIXED, CommandTest

HOSTILE = "a|b `c` <img src=x> [d](e) *f* \x1b]0;g\x07\x9b2J\u202e\n# h @i $j$"
RENAME = f"""
UPDATE strings SET text = '{HOSTILE}' WHERE text = 'step' OR text LIKE '%interior%';
UPDATE resolved_lines SET file = '{HOSTILE}.cu', function = '{HOSTILE}' WHERE file LIKE '%halo.cu';
UPDATE process SET value = '{HOSTILE}' WHERE key IN ('command', 'host');
UPDATE devices SET name = '{HOSTILE}';
"""


class HostileNames(CommandTest):
    def commands(self):
        slow, fixed = self.copy(HALO, f"{HOSTILE}.sqlite", RENAME), self.copy(HALO_FIXED, "fixed.sqlite", RENAME)
        names = {"kernel": HOSTILE, "range": HOSTILE, "collective": f"ncclKernel_{HOSTILE}"}
        write_job(self.directory / HOSTILE, 4, names=names)
        return [
            (["report", slow], 0),
            (["report", HOSTILE, "--range", HOSTILE], 0),
            (["diff", slow, fixed], 0),
            (["check", slow, "--baseline", fixed], 1),
        ]

    def assert_no_controls(self, text):
        self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
        self.assertNotRegex(text, "(?m)^# h")

    def test_text_cannot_drive_a_terminal(self):
        for command, status in [*self.commands(), (["explain", f"{HOSTILE}.sqlite"], 0)]:
            text = self.whywait(*command, status=status)
            self.assertIn("a|b", text)
            self.assert_no_controls(text)
        for command in [["report", HOSTILE + "x"], ["report", HALO, "--format", HOSTILE], ["explain", HALO, HOSTILE]]:
            self.assert_no_controls(self.run_program(["whywait", *command], status=2)[1])

    def test_markdown_has_no_markup_but_its_own(self):
        for command, status in self.commands():
            text = self.whywait(*command, "--format", "markdown", status=status)
            self.assert_no_controls(text)
            self.assertIn(r"a\|b \`c\`", text)
            unescaped = re.sub(r"\\.|\*\*", "", re.sub(r"(?ms)^(`{3,})$.*?^\1$", "", text))
            self.assertNotRegex(unescaped, r"[`<\[*$]|@i|a\|b")
            for table in re.findall(r"(?m)(?:^\|.*\n)+", unescaped):
                self.assertEqual(len({row.count("|") for row in table.splitlines()}), 1, table)

    def test_json_gives_the_names_back(self):
        for command, status in self.commands():
            self.assertIn("a|b `c`", str(self.json(*command, status=status)))
        self.assertEqual(self.json("report", f"{HOSTILE}.sqlite")["processes"][0]["iterations"]["name"], HOSTILE)
        self.whywait("check", "--init", "fixed.sqlite")
        self.whywait("check", "fixed.sqlite")

    def test_json_is_utf8_whatever_the_path(self):
        latin1 = b"caf\xe9".decode(errors="surrogateescape")
        self.copy(HALO, f"{latin1}/a.sqlite")
        self.copy(HALO_FIXED, f"{latin1}/b.sqlite")
        self.assertIn("caf", self.json("report", latin1)["notes"][0])
