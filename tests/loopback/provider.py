"""For Ray's autoscaler: a cloud whose machines are child processes."""

import os
import uuid

from ray.autoscaler import tags
from ray.autoscaler.node_provider import NodeProvider

from tests.loopback.node import start_node
from tests.loopback.processes import end_tree


class Children(NodeProvider):
    def __init__(self, provider_config, cluster_name):
        super().__init__(provider_config, cluster_name)
        self.processes = {}
        self.tags = {
            "head": {
                tags.TAG_RAY_NODE_KIND: tags.NODE_KIND_HEAD,
                tags.TAG_RAY_USER_NODE_TYPE: "head",
                tags.TAG_RAY_NODE_STATUS: tags.STATUS_UP_TO_DATE,
            }
        }

    def non_terminated_nodes(self, tag_filters):
        return [name for name, own in list(self.tags.items()) if tag_filters.items() <= own.items()]

    def is_running(self, node_id):
        return node_id in self.tags

    def is_terminated(self, node_id):
        return node_id not in self.tags

    def node_tags(self, node_id):
        return self.tags.get(node_id, {})

    def internal_ip(self, node_id):
        return node_id

    def create_node_with_resources_and_labels(self, node_config, own, count, resources, labels):
        for name in (uuid.uuid4().hex for _ in range(count)):
            kind = own[tags.TAG_RAY_USER_NODE_TYPE]
            env = os.environ | {"RAY_CLOUD_INSTANCE_ID": name, "RAY_NODE_TYPE_NAME": kind}
            address = self.provider_config["gcs_address"]
            self.processes[name] = start_node(address, resources["CPU"], env)
            self.tags[name] = own | {tags.TAG_RAY_NODE_STATUS: tags.STATUS_UP_TO_DATE}

    def terminate_node(self, node_id):
        if self.tags.pop(node_id, None):
            end_tree(self.processes.pop(node_id))
