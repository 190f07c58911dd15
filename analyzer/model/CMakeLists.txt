whywait_layer(whywait_model fmt::fmt-header-only Threads::Threads)
