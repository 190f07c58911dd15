whywait_layer(whywait_analysis whywait_model Threads::Threads)
# The search over fixes runs far longer than it compiles.
target_compile_options(whywait_analysis PRIVATE $<$<CONFIG:Sanitize>:-O1>)
