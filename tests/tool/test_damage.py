"""Every whole block of a damaged timeline is used, and the work is linear."""

import os
import random
import struct
import subprocess
import zlib

from support import HANG, Case, main, timecorr

SEED = int(os.environ.get("TEST_SEED", "1"), 0)
STATED_HZ = 56  # its offset in a block


def sealed(data):
    return data + struct.pack("<I", zlib.crc32(data))


def preamble(size, version=1):
    return sealed(b"TIMECORR" + struct.pack("<II", version, size))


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
        rubbish = [lost[:size] for size in (1, 8, 19, 20, 300, almost)] + [
            lost[:300] + bytes(65536), lost[:300] + b"x" * 8 + lost[308:], lost[1:],
            lost[:13] + b"\xff" + lost[14:], lost[:300] * 3, b"TIMECORR" * 99, preamble(0),
            preamble(500000) * 99, preamble(2**32 - 1), preamble(24, 999) + bytes(4),
            random.Random(SEED).randbytes(10000)]
        for bad in rubbish:
            for data, offset, size in [(bad + first + last, 0, len(bad)),
                                       (first + bad + last + bad, len(first), 2 * len(bad))]:
                with self.subTest(bad=bad[:24], size=len(bad), offset=offset):
                    result = self.show(data)
                    self.assertEqual(self.output(result), clean)
                    self.assertRegex(result.stderr.decode(),
                                     rf"\A.*warning: .* {size} bytes?, from byte {offset} on.*\n\Z")

    def test_a_torn_block_takes_no_byte_from_the_next(self):
        first, last = self.blocks[:2]
        # Any stated frequency will do, so one is sought that gives the checksum its last byte.
        torn = next(block for hz in range(10**6) if (block := sealed(
            first[:STATED_HZ] + struct.pack("<Q", hz) + first[STATED_HZ + 8:-4])).endswith(b"T"))
        self.assertEqual(self.output(self.show(torn[:-1] + last)),
                         self.output(self.show(torn + last)))

    def test_a_block_is_found_across_the_edge_of_a_read(self):
        clean = self.output(self.show(self.blocks[0]))
        for edge in 3 * 2**20, 4 * 2**20:
            for before in 0, 1, 8, 19, 20, 21, 300:
                result = self.show(bytes(edge - before) + self.blocks[0])
                self.assertEqual(self.output(result), clean)

    def test_a_whole_block_may_hold_a_preamble(self):
        block = sealed(self.blocks[0][:48] + preamble(300) + self.blocks[0][68:-4])
        result = self.show(block)
        self.assertEqual((result.returncode, result.stderr), (0, b""))

    def test_a_file_without_a_block_is_an_error_only_if_all_are(self):
        good = self.blocks[0]
        bad = {"empty": b"", "not a timeline": b"text", "cut short": good[:-1],
               "newer timecorr": preamble(24, 999) + bytes(4)}
        result = self.show(*bad.values(), good)
        self.assertEqual(self.output(result), self.output(self.show(good)))
        for line, (cause, data) in zip(result.stderr.decode().splitlines(), bad.items(),
                                       strict=True):
            self.assertRegex(line, f"warning: .*skipped {len(data)} bytes.*{cause}")
        self.assert_fails(self.show(*bad.values()), 1, *bad)

    def test_the_search_ends_after_4_gib(self):
        self.assert_fails(timecorr("show", "/dev/zero"), 1, "/dev/zero", "4 GiB")

    def test_a_block_of_another_boot_is_named(self):
        first, other, last = self.blocks
        other = sealed(other[:80] + b"x" * 16 + other[96:-4])
        self.assert_fails(self.show(first * 3, b"xx" + last + other + last, first), 1,
                          f"1.part, byte {2 + len(last)}: ", "another boot")

    def work(self, *files):
        """The bytes that the library was given, and the number of appends."""
        result = subprocess.run([os.environ["COUNTED"], *self.save(*files)], capture_output=True,
                                timeout=HANG, check=False)
        return map(int, self.output(result).split())

    def test_rubbish_that_claims_to_be_blocks_is_checked_at_most_twice(self):
        for gap in 0, 1000, 100000:
            piece = preamble(200000) + bytes(gap)
            data = piece * (300000 // len(piece) + 9) + self.blocks[0]
            checked, _ = self.work(data)
            self.assertTrue(200000 < checked <= 2 * len(data), (gap, checked))

    def test_all_blocks_of_all_files_are_merged_in_one_call(self):
        """Each further call would move the anchors that are later than its blocks."""
        data = b"".join(reversed(self.blocks)) * 10
        checked, appends = self.work(*[data] * 20)
        self.assertEqual((checked, appends), (2 * 20 * len(data), 1))


print(f"TEST_SEED={SEED}")
main()
