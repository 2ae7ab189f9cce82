"""Every whole block of a damaged timeline is used, and the work is linear."""

import os
import random
import struct
import zlib

from support import Case, main, timecorr

SEED = int(os.environ.get("TEST_SEED", "1"), 0)
BOOT_ID = 22  # its offset in a block


def sealed(data):
    return data + struct.pack("<I", zlib.crc32(data))


def preamble(size, version=1):
    return sealed(b"TIMECORR" + struct.pack("<II", version, size))


def with_boot_id(block, boot_id):
    return sealed(block[:BOOT_ID] + boot_id + block[BOOT_ID + 16:-4])


class Damage(Case):
    def setUp(self):
        super().setUp()
        self.blocks = []
        for _ in range(3):
            self.record("true")
            self.blocks.append(self.timeline.read_bytes())

    def save(self, *files):
        paths = [self.folder / f"{number}.part" for number in range(len(files))]
        for path, data in zip(paths, files):
            path.write_bytes(data)
        return paths

    def show(self, *files):
        return timecorr("show", *self.save(*files))

    def test_whole_blocks_are_used_whatever_lies_around_them(self):
        first, lost, last = self.blocks
        clean = self.output(self.show(first + last))
        self.assertNotEqual(clean, self.output(self.show(first)))
        # The "T" of the next block would complete a block that lacks only a "T".
        almost = len(lost.rstrip(b"T")) - 1
        rubbish = [lost[:size] for size in (1, 8, 19, 20, 70, almost)] + [
            lost[:70] + bytes(65536), lost[:70] + b"x" * 8 + lost[78:], lost[1:],
            lost[:13] + b"\xff" + lost[14:], lost[:70] * 3, b"TIMECORR" * 99, preamble(0),
            preamble(500000) * 99, preamble(2**32 - 1), preamble(24, 999) + bytes(4),
            random.Random(SEED).randbytes(10000)]
        for bad in rubbish:
            for data in bad + first + last, first + bad + last + bad:
                with self.subTest(bad=bad[:24], size=len(bad), offset=data.index(bad)):
                    result = self.show(data)
                    self.assertEqual(self.output(result), clean)
                    self.assertRegex(result.stderr.decode(),
                                     r"\A.*warning: .*0.part: skipped a part .*\n\Z")

    def test_a_torn_block_takes_no_byte_from_the_next(self):
        first, torn, last = self.blocks
        # Any boot id will do, so one is sought that suits the checksum.
        torn = next(block for number in range(10**6)
                    if (block := with_boot_id(torn, number.to_bytes(16, "little"))).endswith(b"T"))
        first, last = (with_boot_id(block, torn[BOOT_ID:][:16]) for block in (first, last))
        self.assertEqual(self.output(self.show(first + torn[:-1] + last)),
                         self.output(self.show(first + torn + last)))

    def test_a_whole_block_may_hold_the_start_of_another(self):
        block = with_boot_id(self.blocks[0], b"TIMECORR" * 2)
        result = self.show(block)
        self.assertEqual((result.returncode, result.stderr), (0, b""))

    def test_a_file_without_a_block_is_an_error_only_if_all_are(self):
        good = self.blocks[0]
        bad = {"empty": b"", "not a timeline": b"text", "cut short": good[:-1],
               "newer timecorr": preamble(24, 999) + bytes(4)}
        result = self.show(*bad.values(), good)
        self.assertEqual(self.output(result), self.output(self.show(good)))
        for line, cause in zip(result.stderr.decode().splitlines(), bad, strict=True):
            self.assertRegex(line, f"warning: .*skipped the file.*{cause}")
        self.assert_fails(self.show(*bad.values()), 1, *bad)

    def test_an_endless_file_is_refused(self):
        self.assert_fails(timecorr("show", "/dev/zero"), 1, "/dev/zero", "256 MiB")

    def test_a_block_of_another_boot_is_named(self):
        first, other, last = self.blocks
        other = with_boot_id(other, b"x" * 16)
        self.assert_fails(self.show(first * 3, b"xx" + last + other + last, first), 1,
                          "1.part: ", "another boot")

    def test_rubbish_that_claims_to_be_blocks_does_not_hang_it(self):
        """Checking all that each preamble claims would take hours."""
        data = preamble(2**20 - 1) * 500000 + self.blocks[0]
        self.assertEqual(self.output(self.show(data)), self.output(self.show(self.blocks[0])))


print(f"TEST_SEED={SEED}")
main()
