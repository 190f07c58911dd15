#pragma once

namespace whywait::injector {

/// Call once. From then on, SQLite on this thread fails instead of using a descriptor that has become the host's.
void keep_sqlite_to_its_own_files();

}  // namespace whywait::injector
