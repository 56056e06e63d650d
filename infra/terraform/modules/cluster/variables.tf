variable "respot" {
  description = "The output `gke` of the deployment's module."
  type = object({
    namespace = string
    accounts  = map(string)
    roles     = map(object({ permissions = list(string), members = list(string) }))
  })
}
