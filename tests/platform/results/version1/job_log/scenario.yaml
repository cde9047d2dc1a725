version: 1
cpu: {cores: 8, memory: 64GiB}
jobs: {log: log.csv}
