whywait_tests(import_tests whywait_import whywait_trace whywait::zlib whywait::rapidjson)
target_sources(import_tests PRIVATE fixtures.cpp invariants.cpp support.cpp)
