# Four unlike nodes decode a video. Which mapping is fastest, and which still shows every picture if a node fails?
# Try: gpuvp sweep failing_node.yaml --vary case=static,central,two_level,static_fails,central_fails,two_level_fails
version: 1
nodes:
  - {cpu: {cores: 4}, gpu: {model: a100}}
  - {cpu: {cores: 4}, gpu: {model: l4}}
  - {cpu: {cores: 6}, gpu: {count: 0}}
  - {cpu: {cores: 2, clock: 1.5GHz}, gpu: {model: t4}}
tenants:
  video: {program: video.cu, ranks: 4}
cases:
  static: {tenants.video.args: static}
  central: {tenants.video.args: central}
  two_level: {tenants.video.args: two-level}
  # The encoder takes the first 12 ms.
  static_fails: {tenants.video.args: static, events: &failure [{at: 14.5ms, node: 1, action: fail}]}
  central_fails: {tenants.video.args: central, events: *failure}
  two_level_fails: {tenants.video.args: two-level, events: *failure}
