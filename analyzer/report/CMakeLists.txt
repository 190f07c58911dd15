whywait_layer(whywait_report whywait_job whywait::rapidjson)
include(html/embed.cmake)
