gpuvp_test(link_tests SOURCES links_test.cpp USES gpuvp_links)
