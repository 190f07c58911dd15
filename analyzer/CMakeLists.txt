whywait_add_directories(model import symbols analysis report cli)
