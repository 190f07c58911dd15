#pragma once

/// A C interface to injector/stacks and injector/mpi, for test programs in any language. Texts stay valid until the
/// thread's next call.
#pragma GCC visibility push(default)
extern "C" {

void guest_start();
unsigned guest_capture();
unsigned guest_sample(const void* kernel, const void* stream);

/// A line per frame: "N offset [build id] path" or "P line function file".
const char* guest_frames(unsigned stack);
const char* guest_warnings();

/// What the recorder's writer thread does regularly.
void guest_tick();
/// A line per MPI call since the last time: "name nanoseconds stack".
const char* guest_mpi_calls();
/// A line per message since the last time: "pattern communicator rank/ranks peer tag sequence bytes begun-by done-by".
/// Takes the calls too.
const char* guest_mpi_messages();
/// From now on time passes only here, and by a nanosecond at each look at the clock.
void guest_pass_time(unsigned nanoseconds);
}
#pragma GCC visibility pop
