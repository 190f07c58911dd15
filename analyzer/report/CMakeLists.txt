whywait_layer(whywait_report whywait_analysis whywait::rapidjson)
