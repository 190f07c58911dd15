whywait_add_directories(model import symbols analysis job report cli)
