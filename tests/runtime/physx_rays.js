// Starts PhysX, and defines castRays, which builds a scene from stored heightfields and casts rays at it.
// A ray is [origin, direction, length]; its answer is null, or [x, y, z, material, component].
async () => {
  const px = await (await import("/physx-js-webidl.mjs")).default();
  const foundation = px.CreateFoundation(px.PHYSICS_VERSION, new px.PxDefaultAllocator(), new px.PxDefaultErrorCallback());
  const tolerances = new px.PxTolerancesScale();
  const physics = px.CreatePhysics(px.PHYSICS_VERSION, foundation, tolerances);

  globalThis.castRays = ({ fields, materialCount, rays }) => {
    const sceneDesc = new px.PxSceneDesc(tolerances);
    sceneDesc.cpuDispatcher = px.DefaultCpuDispatcherCreate(0);
    sceneDesc.filterShader = px.DefaultFilterShader();
    const scene = physics.createScene(sceneDesc);

    const materials = Array.from({ length: materialCount }, () => physics.createMaterial(0.5, 0.5, 0.1));
    const addresses = materials.map((material) => material.ptr);
    const table = px._malloc(4 * materialCount);
    px.HEAPU32.set(addresses, table / 4);

    const actors = fields.map((field) => {
      const samples = px._malloc(field.bytes.length);
      px.HEAPU8.set(field.bytes, samples);
      const desc = new px.PxHeightFieldDesc();
      desc.nbRows = desc.nbColumns = field.side;
      desc.flags.raise(px.PxHeightFieldFlagEnum.eNO_BOUNDARY_EDGES);
      desc.samples.data = samples;
      desc.samples.stride = 4;
      const geometry = new px.PxHeightFieldGeometry(px.CreateHeightField(desc), new px.PxMeshGeometryFlags(0), ...field.scales);
      if (!desc.isValid() || !geometry.isValid()) throw new Error("PhysX refuses the heightfield");
      if (!geometry.heightField.getFlags().isSet(px.PxHeightFieldFlagEnum.eNO_BOUNDARY_EDGES)) throw new Error("PhysX keeps the boundary edges");
      const shape = physics.createShape(geometry, materials[0], true);
      shape.setMaterials(table, materialCount);
      const actor = physics.createRigidStatic(new px.PxTransform(new px.PxVec3(...field.position), new px.PxQuat(0, 0, 0, 1)));
      actor.attachShape(shape);
      scene.addActor(actor);
      return actor.ptr;
    });

    const result = new px.PxRaycastResult();
    return rays.map((ray) => {
      result.clear();
      if (!scene.raycast(new px.PxVec3(...ray.slice(0, 3)), new px.PxVec3(...ray.slice(3, 6)), ray[6], result)) return null;
      const hits = Array.from({ length: result.getNbAnyHits() }, (_, k) => result.getAnyHit(k));
      const hit = hits.reduce((a, b) => (b.distance < a.distance ? b : a));
      const material = hit.shape.getMaterialFromInternalFaceIndex(hit.faceIndex);
      return [hit.position.x, hit.position.y, hit.position.z, addresses.indexOf(material.ptr), actors.indexOf(hit.actor.ptr)];
    });
  };
};
