#pragma once

#include <string>

/// How the disk behaves for the recorder from now on: "fine", "full", "stalled" or "lockless". With "interrupted", the
/// process gets SIGINT during the next write.
void set_disk(const std::string& behaviour);
