"""What the recorder keeps of allocations, copies and arguments, on the stand-in driver."""

import struct
import sys

from harness import *

A, B, C = (n << 32 for n in (1, 2, 3))
SECRET = 0x5EC2E75EC2E75EC2
THREE = " ".join(f"alloc cuMemAlloc_v2 {address} {1 << 24}" for address in (A, B, C))
USES = "SELECT argument, u.address, b.address FROM buffer_uses u LEFT JOIN buffers b ON b.id = buffer ORDER BY correlation, 1"


def scalars(trace):
    """For each launch, the hash of each argument."""
    return [struct.unpack("4I", bytes.fromhex(text)) for text in trace.column("SELECT scalars FROM operation_arguments ORDER BY correlation")]


class Buffers(RecorderTest):
    program = STANDIN / "standin_buffers"

    def test_each_kind_of_allocation_has_its_stack_and_its_end(self):
        calls = {"device": "cuMemAlloc_v2", "pinned": "cuMemHostAlloc", "managed": "cuMemAllocManaged",
                 "pool": "cuMemAllocAsync", "virtual": "cuMemAddressReserve"}
        steps = " ".join(f"alloc {name} {A * n} {100 * n}" for n, name in enumerate(calls.values(), start=1))
        trace = self.record(f"init {steps} call cuMemHostRegister_v2 {6 * A} 600 0 0 0 call cuMemFree_v2 {A} 0 0 0 0")
        self.assertEqual(trace.rows("SELECT kind, address, bytes, end_ns IS NOT NULL FROM buffers ORDER BY id"),
                         [(kind, A * n, 100 * n, n == 1) for n, kind in enumerate([*calls, "registered"], start=1)])
        self.assertEqual(trace.count("buffers WHERE stack IN (SELECT stack FROM stack_frames)"), 6)

    def test_pointers_are_found_in_arguments_and_in_packed_structs(self):
        for how in ("scale", "packed"):
            trace = self.record(f"init {THREE} {how} {A + 8} {B} {C + 4} 7")
            self.assertEqual(trace.rows(USES), [(1, A + 8, A), (2, B, B), (3, C + 4, C)])

    def test_a_packed_buffer_may_end_inside_the_last_parameter_whose_rest_counts_as_zero(self):
        given = f"{A} {B} {C}"
        trace = self.record(f"init {THREE} packed {given} {SECRET} short {given} {SECRET} 2 packed {given} {SECRET & 0xFFFF} short {given} 0 0")
        whole, short, padded = scalars(trace)
        self.assertEqual((short == whole, short == padded), (False, True))
        self.assertEqual(trace.rows(USES), [(1, A, A), (2, B, B), (3, C, C)] * 3)

    def test_an_address_that_is_used_again_is_another_buffer(self):
        one_life = f"alloc cuMemAlloc_v2 {A} 64 scale {A} 0 0 0 call cuMemFree_v2 {A} 0 0 0 0"
        self.assertEqual(self.record(f"init {one_life} {one_life}").column("SELECT buffer FROM buffer_uses ORDER BY correlation"), [1, 2])

    def test_hashes_show_which_argument_changes_and_nothing_else(self):
        steps = f"init {THREE} scale {A} {B} 0 {SECRET} scale {B} {A} 0 {SECRET} scale {A} {B} 0 {SECRET + 1}"
        trace = self.record(steps)
        first, swapped, changed = scalars(trace)
        self.assertEqual(first, swapped)
        self.assertEqual([one == other for one, other in zip(first, changed)], [True, True, True, False])
        self.assertNotEqual(first[0], first[1], "equal values of two parameters must not look equal")
        for order in "<>":
            self.assertNotIn(struct.pack(f"{order}Q", SECRET)[1:-1], trace.path.read_bytes())
        self.assertFalse(set(first) & set(scalars(self.record(steps))[0]), "each run has a key of its own")

    def test_copies_and_memsets_have_their_ranges(self):
        trace = self.record(f"init {THREE} call cuMemcpyDtoDAsync_v2 {A + 8} {B} 100 0 0 call cuMemsetD32_v2 {C} 0 5 0 0 "
                            f"call cuMemsetD2D8Async {C} 512 0 64 4 call cuMemcpyDtoA_v2 77 0 {A} 30 0")
        self.assertEqual(trace.rows("SELECT role, address, bytes FROM buffer_uses ORDER BY correlation, role DESC"),
                         [("source", B, 100), ("destination", A + 8, 100), ("destination", C, 20),
                          ("destination", C, 3 * 512 + 64), ("source", A, 30), ("destination", None, 30)])
        self.assertEqual(trace.column("SELECT bytes FROM address_lists WHERE NOT exact"), [3 * 512 + 64])

    def test_a_memsets_value_is_hashed(self):
        # Only the first byte of the parameter is the value.
        trace = self.record(f"init {THREE} " + " ".join(f"call cuMemsetD8Async {A} {value} 64 0 0" for value in (1, 0x701, 2)))
        one, same, other = trace.column("SELECT scalars FROM operation_arguments ORDER BY correlation")
        self.assertEqual((len(one), one == same, one == other), (8, True, False))

    def test_a_pointer_is_found_wherever_it_lies_in_a_struct(self):
        self.assertEqual(self.record(f"init {THREE} askew {B + 8}").rows(USES), [(3, B + 8, B)])

    def test_a_pools_calls_name_their_buffer(self):
        trace = self.record(f"init alloc cuMemAllocAsync {A} 64 call cuMemFreeAsync {A} 0 0 0 0")
        self.assertEqual(trace.rows("SELECT role, address FROM calls JOIN address_lists ON list = addresses"), [(3, A)] * 2)

    def test_what_cannot_be_read_stays_unknown(self):
        trace = self.record("init unknown bad")
        self.assertEqual((trace.count("operations"), trace.count("operation_arguments")), (6, 1))

    def test_threads_that_allocate_meanwhile_each_find_their_own(self):
        trace = self.record("init threads 4 500")
        self.assertEqual(trace.rows("SELECT count(*), count(DISTINCT buffer) FROM buffer_uses"), [(2000, 2000)])

    def test_pytorchs_blocks_lie_within_their_segment_and_pytorch_still_hears_of_them(self):
        steps = f"init {THREE} block {A} 512 block {A + 512} 512 scale {A + 512} {A + 4096} 0 0 block {A} -512 reported"
        self.assertEqual(self.run_program(steps).out, "512\n")
        trace = self.whole_trace()
        self.assertEqual(trace.rows("SELECT address, end_ns IS NULL FROM buffers WHERE kind = 'block' ORDER BY id"),
                         [(A, False), (A + 512, True)])
        self.assertEqual(trace.column("SELECT kind FROM buffer_uses JOIN buffers ON id = buffer ORDER BY argument"), ["block", "device"])

    @unsanitized
    def test_a_flood_of_launches_is_looked_at_in_bursts_unless_all_are_asked_for(self):
        count = 300_000
        trace = self.record(f"init {THREE} many {A} {count}")
        seen = trace.count("calls WHERE addresses IS NOT NULL")
        self.assertEqual(seen + trace.count("calls WHERE flags & 16"), count)
        self.assertTrue(1000 < seen < count, seen)
        trace = self.record(f"init {THREE} many {A} 40000", WHYWAIT_ALL_BUFFERS=1)
        self.assertEqual(trace.count("calls WHERE addresses IS NOT NULL"), 40_000)

    def test_turned_off_it_keeps_no_address(self):
        trace = self.record(f"pageable init {THREE} block {A} 512 scale {A} {B} 0 1 call cuMemcpyHtoD_v2 {A} host 64 0 0", WHYWAIT_BUFFERS=0)
        self.assertEqual([trace.count(table) for table in ("allocations", "address_lists", "scalar_lists", "operations")], [0, 0, 0, 1])
        self.assertFalse(trace.process.get("buffers"))

    @needs_whywait
    @unsanitized
    def test_run_finds_the_line_of_a_pageable_buffer_and_leaves_no_preload_behind(self):
        upload = f"call cuMemcpyHtoD_v2 {A} host {1 << 19} 0 0 getenv LD_PRELOAD"
        for steps in (f"pageable init {THREE} {upload}", f"init {THREE} pageable {upload}", f"init {THREE} array {upload}"):
            self.clear()
            self.assertEqual(self.whywait("run", self.program, *steps.split()).out, "unset\n")
            self.assertEqual(self.whole_trace().rows("SELECT kind, bytes FROM buffers JOIN source_lines USING (stack) "
                                                     "WHERE function LIKE '%make_%'"), [("pageable", 1 << 20)])

    @unsanitized
    def test_an_array_from_pythons_raw_allocator_has_its_line(self):
        (self.directory / "upload.py").write_text(f"""import ctypes
numpy, cuda = ctypes.CDLL("{STANDIN}/_multiarray_umath.so"), ctypes.CDLL("libcuda.so.1")
numpy.make_array.restype = ctypes.c_uint64
cuda.standin_init()
array = numpy.make_array(1 << 20)
cuda.standin_call_with(b"cuMemcpyHtoD_v2", (ctypes.c_uint64 * 3)({A}, array, 1 << 20))
""")
        self.assertEqual(self.record([sys.executable, "upload.py"]).rows(
            "SELECT kind, line FROM buffers JOIN source_lines USING (stack) WHERE file LIKE '%upload.py'"), [("pageable", 5)])
