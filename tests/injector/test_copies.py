"""Copies' fingerprints and managed memory's moves, on the stand-in driver."""

from harness import *

UP = "up cuMemcpyHtoD_v2"
PINNED = "alloc cuMemHostAlloc 0"
TO_DEVICE, TO_HOST, GPU_FAULT = 1, 2, 4  # CUPTI's counters.


class Copies(RecorderTest):
    program = STANDIN / "standin_copies"

    def fingerprints(self, steps, **variables):
        return self.record(steps, **variables).column(
            "SELECT scalars FROM api_calls c LEFT JOIN operation_arguments USING (correlation) "
            "WHERE name LIKE '%Memcpy%' ORDER BY c.correlation")

    @unsanitized
    def test_equal_data_is_equal_whatever_the_direction_address_or_call(self):
        calls = (f"{UP} up cuMemcpyHtoDAsync_v2 up cuMemcpy up cuMemcpyAsync_ptsz down cuMemcpyDtoH_v2 "
                 "down cuMemcpyDtoH_v2_ptds down cuMemcpy")
        for size in (1, 256, 257, 1 << 20):
            found = self.fingerprints(" ".join(f"host {size} {kind} {calls}" for kind in ("", PINNED, "alloc cuMemHostRegister_v2 0")))
            self.assertEqual((len(found), len(set(found)), len(found[0])), (21, 1, 8))

    def test_the_size_and_the_run_count_and_no_data_is_stored(self):
        steps = f"host 1000 {UP} host 1001 {UP}"
        self.assertEqual(len(set(self.fingerprints(steps) + self.fingerprints(steps))), 4)
        self.assertNotIn(b"SSSS", self.trace().path.read_bytes())

    def changes_noticed(self, size, step):
        usual, *changed = self.fingerprints(f"host {size} {UP} changes {step}")
        return [at * step for at, one in enumerate(changed) if one != usual]

    def test_every_byte_of_a_small_copy_counts(self):
        for size in (3, 256):
            self.assertEqual(self.changes_noticed(size, 1), list(range(size)))

    def test_a_large_copy_is_sampled_from_end_to_end(self):
        for size in (257, 1003):
            noticed = self.changes_noticed(size, 1)
            self.assertEqual(noticed[:8] + noticed[-8:], [*range(8), *range(size - 8, size)])
        size = 31 * 1024 + 8  # An even stride would be 1024.
        noticed = self.changes_noticed(size, 8)
        self.assertEqual((len(noticed), noticed[0], noticed[-1]), (32, 0, size - 8))
        self.assertEqual([at // 1024 for at in noticed], list(range(32)))
        self.assertGreater(len({at % 1024 for at in noticed}), 20)

    def test_a_download_has_one_only_if_its_data_has_arrived(self):
        calls = "down cuMemcpyDtoHAsync_v2 down cuMemcpyAsync"
        self.assertEqual(list(map(bool, self.fingerprints(f"host 64 {calls} {PINNED} {calls}"))), [True, True, False, False])

    def test_only_a_single_contiguous_copy_has_one(self):
        whole, *others = self.fingerprints(f"host 64 {UP} rows 32 rows 40 twice")
        self.assertEqual(others, [whole, None, None])

    def test_what_is_not_plain_host_memory_is_never_read(self):
        calls = f"{UP} up cuMemcpyAsync down cuMemcpyDtoH_v2 down cuMemcpy"
        # The last three are write-combined, a device's registers, and a mapping that the CPU need not reach.
        for kind in ("cuMemAlloc_v2 0", "cuMemAllocManaged 1", "cuMemHostAlloc 4", "cuMemHostRegister_v2 4", "cuMemAddressReserve 0"):
            for before in ("", PINNED):  # A reset frees without a call.
                self.assertEqual(self.fingerprints(f"forbidden 4096 {before} alloc {kind} {calls}"), [None] * 4, kind)

    def test_pinned_memory_that_is_made_unreadable_is_not_read(self):
        # A sanitizer has an mprotect of its own, so there the recorder cannot tell when it is called.
        self.assertEqual(list(map(bool, self.fingerprints(f"host 4096 {PINNED} {UP} protect {UP}"))), [not SANITIZED, False])

    @unsanitized
    def test_other_memory_that_is_made_unreadable_does_not_matter(self):
        self.assertTrue(all(self.fingerprints(f"host 4096 {PINNED} {UP} forbidden 4096 host 4096 {PINNED} {UP}")))
        # More than the recorder can keep track of between two copies.
        steps = f"host 4096 {PINNED} {'forbidden 4096 ' * 300} host 4096 {PINNED} protect {UP}"
        self.assertEqual(self.fingerprints(steps), [None])

    def test_a_copy_that_does_not_run_is_never_read(self):
        self.assertEqual(self.fingerprints("forbidden 4096 refused captured"), [None] * 2)

    def test_a_migration_has_its_address_and_cause(self):
        moves = " ".join(f"migrate {TO_DEVICE} {cause}" for cause in range(7))
        trace = self.record(f"host 4096 alloc cuMemAllocManaged 1 {moves} migrate {TO_HOST} 1 migrate {GPU_FAULT} 1")
        self.assertEqual(trace.column("SELECT cause FROM migrations JOIN buffers USING (address) ORDER BY migrations.start_ns"),
                         [0, 1, 2, 3, 4, 5, 0, 1, 6])

    def test_turned_off_it_reads_nothing_and_keeps_no_address(self):
        trace = self.record(f"forbidden 4096 {UP} alloc cuMemAllocManaged 1 migrate {TO_DEVICE} 1", WHYWAIT_BUFFERS=0)
        self.assertEqual(trace.count("scalar_lists"), 0)
        self.assertEqual(trace.rows("SELECT address, cause FROM migrations"), [(None, 1)])
