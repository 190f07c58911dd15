"""mpi4py loads libmpi privately, and here only after hooking has begun. Argument: the guest library."""
import ctypes
import sys

guest = ctypes.CDLL(sys.argv[1])
guest.guest_frames.restype = guest.guest_mpi_calls.restype = ctypes.c_char_p
guest.guest_start()

from mpi4py import MPI

guest.guest_tick()
world = MPI.COMM_WORLD
received = bytearray(1)
world.Sendrecv(bytes([40 + world.rank]), 1 - world.rank, recvbuf=received)
if world.rank == 0:
    name, _, stack = guest.guest_mpi_calls().decode().split()
    print("got", received[0], name, guest.guest_frames(int(stack)).decode().splitlines()[-1])
