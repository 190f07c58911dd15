whywait_layer(whywait_stacks Threads::Threads ${CMAKE_DL_LIBS})
