whywait_layer(whywait_trace whywait::sqlite)
