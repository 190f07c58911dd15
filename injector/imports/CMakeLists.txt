whywait_layer(whywait_imports Threads::Threads ${CMAKE_DL_LIBS})
