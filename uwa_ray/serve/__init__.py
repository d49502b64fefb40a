"""The Ray Serve application: a gateway for HTTP, a deployment for each model, and a page."""
