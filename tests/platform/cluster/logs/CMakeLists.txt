gpuvp_test(job_log_tests SOURCES job_log_test.cpp USES gpuvp_job_logs)
