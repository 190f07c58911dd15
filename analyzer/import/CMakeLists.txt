whywait_layer(whywait_import whywait_model)
target_link_libraries(whywait_import PRIVATE whywait_trace whywait::sqlite whywait::zlib whywait::rapidjson)
