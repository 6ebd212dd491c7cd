const docs = document.getElementById("docs");
// With no validatorUrl, Swagger UI would send the schema's address to another host.
SwaggerUIBundle({ domNode: docs, url: docs.dataset.schema, validatorUrl: null, defaultModelsExpandDepth: -1 });
